# Two leaves and two spines. It runs on the simulator, and on Soft-RoCE with -lab vm.
host "node" { count = 4 }
switch "leaf" { count = 2 }
switch "spine" { count = 2 }

link "access" {
  from    = host.node
  to      = switch.leaf
  pairing = "blocks"
}

# uplink[0] and uplink[1] lead from leaf[0] to the two spines.
link "uplink" {
  from = switch.leaf
  to   = switch.spine
}

profile "quick" {
  qp {
    ack_timeout = "134ms"
    retry       = 3
  }
  segmentation { size = "4KiB" }
}

# Each connection is hashed onto one spine.
scenario "spread" {
  stall_after = "30s"

  traffic "t" {
    from        = host.node[0]
    to          = host.node[2]
    connections = 24
    messages    = 4
    segmentation { size = "8KiB" }
  }

  assert {
    condition     = alltrue([for cable in slice(link.uplink, 0, 2) : fabric.links[cable.name].forward.bytes > 4 * 4096])
    error_message = "A spine carried nothing."
  }
}

# Connections with one flow label share one path.
scenario "pinned" {
  stall_after = "30s"

  traffic "t" {
    from        = host.node[0]
    to          = host.node[2]
    connections = 12
    messages    = 4
    qp { flow_label = 7 }
    segmentation { size = "8KiB" }
  }

  assert {
    condition     = length([for cable in slice(link.uplink, 0, 2) : cable if fabric.links[cable.name].forward.bytes > 4096]) == 1
    error_message = "Both spines carried data."
  }

  assert {
    condition     = traffic.t.flows[0].from_qp.flow_label == 7
    error_message = "The queue pair does not hold the label."
  }
}

# A connection keeps its path, so those that cross the cut cable fail.
scenario "cut_uplink" {
  stall_after    = "30s"
  expect_failure = "peer_unreachable"

  traffic "t" {
    from        = host.node[0]
    to          = host.node[2]
    connections = 24
    messages    = 4
    profile     = profile.quick
  }

  fault "link_down" { link = link.uplink[0] }
}

# Faults on a cable and on switches add up.
scenario "troubled_spines" {
  stall_after = "30s"

  traffic "t" {
    from     = host.node[1]
    to       = host.node[3]
    size     = "50kB"
    messages = 1
    qp { ack_timeout = "2s" }
  }

  fault "slow" {
    link      = link.access[3]
    bandwidth = "2Mbit/s"
  }

  fault "delay" {
    switch = switch.spine
    by     = "50ms"
  }

  # 200 ms on the slow cable, and 50 ms each way.
  assert {
    condition     = traffic.t.latency_ns.max > ns("280ms")
    error_message = "The faults did not slow the message."
  }
}
