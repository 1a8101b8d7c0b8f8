<?xml version="1.0" encoding="UTF-8"?>
<machine format="1" name="stored" description="Eight nodes, with most keys of the format">
  <node domains="2" cores_per_domain="2" core_flops="10 Gflop/s" vector_speedup="4" intrinsic_speedup="2">
    <memory core_bandwidth="4 GB/s" domain_bandwidth="6 GB/s" node_bandwidth="10 GB/s"
            matrix="6 GB/s, 3 GB/s; 3 GB/s, 6 GB/s"
            latency="80 ns" remote_latency="120 ns" capacity="16 GiB" affinity="true"/>
    <caches size="1 MiB" shared_by="2" latency="5 ns" bandwidth="40 GB/s"/>
  </node>
  <network link_bandwidth="2 GB/s" injection_bandwidth="3 GB/s" hop_latency="100 ns" planes="1" nics="1">
    <topology kind="graph" edges="0 1; 1 2; 2 3 0.5 GB/s; 3 0" hosts="0 1 2 3" nodes_per_router="2"/>
    <faults between="3, 0" factor="0.5" one_way="false"/>
  </network>
  <mpi latency="2 us" bandwidth="1.5 GB/s" local_latency="0.5 us" local_bandwidth="1 GB/s" eager_limit="8 KiB"
       send_overhead="0.3 us" recv_overhead="0.2 us" local_send_overhead="0.1 us" local_recv_overhead="0.1 us"
       message_rate="2 M/s" local_through_nic="false" local_copy_factor="2" peer_overhead="1 ns">
    <reduce_bandwidth>5 GB/s</reduce_bandwidth>
    <rate_curve sizes="8, 4096" slots="1, 2"/>
    <local_curves domains="2" sizes="0, 1000" times="0.5 us, 1.75 us"/>
    <collectives bcast="linear">
      <allreduce up_to="1 KiB" algorithm="recursive-doubling" network_factor="1.5"/>
      <allreduce algorithm="ring"/>
    </collectives>
  </mpi>
  <node_types>
    <fat first="7" count="1"><node core_flops="20 Gflop/s"/></fat>
  </node_types>
  <noise period="10 ms" duration="10 us" synchronized="true" phase="5 ms"/>
  <storage latency="1 ms" node_bandwidth="1 GB/s" total_bandwidth="2 GB/s"/>
  <sources>
    <mpi kind="assumed" from="Round numbers"/>
  </sources>
</machine>
