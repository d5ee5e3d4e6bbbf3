# Three experiments from Zhu et al., "Congestion Control for Large-Scale RDMA Deployments"
# (SIGCOMM 2015). docs/fabric.md sets their figures beside the paper's.
#
# The paper's testbed: four top-of-rack switches, four leaves and two spines, at 40 Gbit/s.
host "rack1" { count = 5 }
host "rack2" { count = 1 }
host "rack3" { count = 2 }
host "rack4" { count = 20 }

switch "tor" { count = 4 }
switch "leaf" { count = 4 }
switch "spine" { count = 2 }

locals {
  racks    = [host.rack1, host.rack2, host.rack3, host.rack4]
  receiver = host.rack4[0]
}

link "access" {
  from      = local.racks
  to        = [for i, rack in local.racks : [for h in rack : switch.tor[i]]]
  pairing   = "zip"
  bandwidth = "40Gbit/s"
}

link "west" {
  from      = slice(switch.tor, 0, 2)
  to        = slice(switch.leaf, 0, 2)
  bandwidth = "40Gbit/s"
}

link "east" {
  from      = slice(switch.tor, 2, 4)
  to        = slice(switch.leaf, 2, 4)
  bandwidth = "40Gbit/s"
}

link "core" {
  from      = switch.leaf
  to        = switch.spine
  bandwidth = "40Gbit/s"
}

variable "repeat" {
  description = "Runs of each case of the victim. Each seed hashes the flows onto other paths."
  default     = 31
}

variable "polarised" {
  description = "The testbed's switches are of one model, and those of its authors' ns-3 model all hash alike."
  default     = true
}

# One sender has a port of the last switch to itself, and three share its two uplinks.
scenario "unfairness" {
  matrix { control = ["none", "dcqcn"] }
  warmup   = matrix.control == "none" ? "20ms" : "100ms"
  duration = "50ms"
  repeat   = 15

  fabric {
    congestion_control = matrix.control
    polarised          = var.polarised
  }

  dynamic "traffic" {
    for_each = { lone = [host.rack4[1]], others = slice(host.rack1, 0, 3) }
    labels   = [traffic.key]
    content {
      from    = traffic.value
      to      = local.receiver
      pattern = "raw_write"
      size    = "256KiB"
      depth   = 32
    }
  }
}

# The victim goes from the first rack to the second, and shares no bottleneck with the incast.
scenario "victim" {
  matrix {
    control = ["none", "dcqcn"]
    extra   = [0, 2]
  }
  # Under PFC alone the buffers must fill, and then a message takes long to get through them.
  # DCQCN takes longer to settle, and keeps them empty.
  warmup   = matrix.control == "none" ? "20ms" : "60ms"
  duration = matrix.control == "none" ? "50ms" : "15ms"
  repeat   = var.repeat

  fabric {
    congestion_control = matrix.control
    polarised          = var.polarised
  }

  dynamic "traffic" {
    for_each = {
      victim = { from = [host.rack1[4]], to = host.rack2[0] }
      incast = { from = concat(slice(host.rack1, 0, 4), slice(host.rack3, 0, matrix.extra)), to = local.receiver }
    }
    labels = [traffic.key]
    content {
      from    = traffic.value.from
      to      = traffic.value.to
      pattern = "raw_write"
      size    = "256KiB"
      depth   = matrix.control == "none" ? 32 : 4
      # As in the paper, the victim's transfer ends while the incast goes on.
      messages = traffic.key == "victim" ? 32 : null
    }
  }
}

# Senders on one switch, and the queue of the port to their receiver.
scenario "incast" {
  matrix { senders = [1, 2, 4, 8, 12, 16, 19] }
  warmup   = "100ms"
  duration = "50ms"

  fabric { congestion_control = "dcqcn" }

  traffic "t" {
    from    = slice(host.rack4, 1, 1 + matrix.senders)
    to      = local.receiver
    pattern = "raw_write"
    size    = "64KiB"
    depth   = 16
    # A switch marks packets, not bytes. This is the largest MTU that fits Ethernet's usual 1,500 bytes.
    qp { mtu = 1024 }
  }
}
