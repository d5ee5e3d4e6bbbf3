# Hosts with two NICs each. Each rail has a switch of its own, and nothing joins the two.

host "node" {
  count = 2
  rails = 2
}

switch "plane" { count = 2 }

link "edge" {
  from    = concat(host.node[*].rail[0], host.node[*].rail[1])
  to      = switch.plane
  pairing = "blocks"
}

scenario "both_rails" {
  traffic "t" {
    from     = host.node[0]
    to       = host.node[1]
    size     = "64KiB"
    messages = 50
  }

  assert {
    condition     = alltrue([for rail in hosts["node[1]"].rails : rail.counters.rcvd_pkts >= 50 * 16])
    error_message = "A rail did not carry its share."
  }
}

scenario "one_slow_rail" {
  traffic "t" {
    from     = host.node[0]
    to       = host.node[1]
    size     = "64KiB"
    depth    = 4
    messages = 20
  }

  fault "slow" {
    host      = host.node[1].rail[1]
    bandwidth = "5Mbit/s"
  }

  assert {
    condition     = traffic.t.flows[1].throughput_bps < 5e6 && (lab.kind != "sim" || traffic.t.flows[0].throughput_bps > 50e9)
    error_message = "The fault did not keep to its rail."
  }
}
