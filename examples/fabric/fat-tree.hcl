# Incasts and a permutation on a three-tier fat tree of 100 Gbit/s links, with one message of
# 2 MB for each flow. docs/fabric.md sets their times beside those of Broadcom's csg-htsim.
variable "k" {
  description = "Ports on each switch. 8 gives 128 hosts, and 16 gives 1,024."
  default     = 8
}

locals {
  half  = var.k / 2
  pods  = range(var.k)
  hosts = var.k * local.half * local.half
  # Each pod has half as many edge switches as it has ports, and as many aggregation switches.
  in_pod = range(local.half)
}

host "node" { count = local.hosts }
switch "edge" { count = var.k * local.half }
switch "aggregation" { count = var.k * local.half }
switch "core" { count = local.half * local.half }

link "access" {
  from    = host.node
  to      = switch.edge
  pairing = "blocks"
}

link "pod" {
  from    = switch.edge
  to      = [for p in local.pods : [for e in local.in_pod : slice(switch.aggregation, p * local.half, (p + 1) * local.half)]]
  pairing = "blocks"
}

link "core" {
  from    = switch.aggregation
  to      = [for p in local.pods : switch.core]
  pairing = "blocks"
}

scenario "incast" {
  matrix { senders = [16, 127] }

  # csg-htsim pauses a port at 15 packets.
  fabric { pause_threshold = "60KiB" }

  traffic "t" {
    from     = [for i in range(matrix.senders) : host.node[1 + floor(i * (local.hosts - 1) / matrix.senders)]]
    to       = host.node[0]
    size     = "2MB"
    messages = 1
  }
}

scenario "permutation" {
  fabric { pause_threshold = "60KiB" }

  traffic "t" {
    from     = host.node
    to       = host.node
    pairing  = "permutation"
    size     = "2MB"
    messages = 1
  }
}
