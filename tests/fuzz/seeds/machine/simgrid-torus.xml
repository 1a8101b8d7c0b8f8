<platform version="4.1"><zone id="z"><cluster radical="0-7,9-16" speed="2Gf,1Gf" bw="1GBps" lat="1us" topology="TORUS" limiter_link="1Gbps" topo_parameters="4,4"/></zone></platform>
