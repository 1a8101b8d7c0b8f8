<platform version="4.1"><zone id="z"><cluster radical="0-7,9-16" speed="2Gf,1Gf" bw="1GBps" lat="1us" topology="DRAGONFLY" topo_parameters="2,3;1,1;4,1;2"/></zone></platform>
