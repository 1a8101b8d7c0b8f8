<machine><node domains="2" cores_per_domain="1" core_flops="1GF"><memory core_bandwidth="1GB/s" domain_bandwidth="1GB/s"
node_bandwidth="1GB/s" matrix="1GB/s,2GB/s;2GB/s,1GB/s"/><caches size="1MB" latency="1ns" bandwidth="9GB/s"/></node>
<network link_bandwidth="1GB/s" injection_bandwidth="1GB/s" hop_latency="1ns"><topology kind="torus" dims="4x3" wrap="true"/></network>
<mpi latency="1us" bandwidth="1GB/s" local_latency="1us" local_bandwidth="1GB/s" eager_limit="8"><curves sizes="0,8" times="1us,2us"/>
<rate_curve sizes="1" slots="2"/><collectives><bcast up_to="9" algorithm="linear"/><bcast>binomial</bcast></collectives></mpi></machine>
