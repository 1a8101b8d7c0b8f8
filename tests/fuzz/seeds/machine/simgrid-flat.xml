<platform version="4.1"><zone id="z"><cluster radical="0-7,9-16" speed="2Gf,1Gf" bw="1GBps" lat="1us" topology="FLAT" bb_bw="1GBps" loopback_bw="1GBps"/></zone></platform>
