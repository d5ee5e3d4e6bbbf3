# The cluster, from its inventory: a host for each row, a leaf for each rack, and spines above them.
# `rdmactl doctor` names the parts to replace, and `rdmactl apply` then loads all the hosts at once.

variable "inventory" {
  description = "A CSV file with the columns host, machine, rack and serial. A relative path starts from this directory."
  default     = "inventory.csv"

  validation {
    condition     = length(local.rows) >= 2
    error_message = "The inventory needs at least two rows below its header."
  }
  validation {
    condition     = length(local.repeated) == 0
    error_message = "The inventory has more than one row for ${join(", ", local.repeated)}."
  }
}

variable "spines" { default = 2 }
variable "rails" { default = 1 } # NICs in each host
variable "bandwidth" { default = "100Gbit/s" }

locals {
  # Whoever keeps the spreadsheet may write Host or HOST.
  rows     = [for row in csvdecode(file(var.inventory)) : { for column, cell in row : lower(column) => cell }]
  rows_of  = { for row in local.rows : row.host => row... }
  nodes    = { for name, rows in local.rows_of : name => rows[0] }
  repeated = [for name, rows in local.rows_of : name if length(rows) > 1 && name != ""]
  racks    = { for row in local.rows : row.rack => row.host... }
}

host "node" {
  for_each = local.nodes
  rails    = var.rails
  labels   = { rack = each.value.rack, serial = each.value.serial }
}

switch "leaf" { for_each = local.racks }
switch "spine" { count = var.spines }

link "access" {
  for_each  = host.node
  from      = each.value
  to        = switch.leaf[each.value.labels.rack]
  bandwidth = var.bandwidth
}

link "uplink" {
  for_each  = switch.leaf
  from      = each.value
  to        = switch.spine
  bandwidth = var.bandwidth
}

lab "sim" "sim" {}
lab "vm" "vm" {}

lab "ssh" "ssh" {
  place "node" {
    for_each = local.nodes
    machine  = each.value.machine
  }
}

# Each host streams to the one halfway down the inventory, and so across the spines.
scenario "across_racks" {
  traffic "bulk" {
    from     = host.node
    to       = host.node
    pairing  = "shift"
    offset   = floor(length(host.node) / 2)
    size     = "64KiB"
    messages = 100
  }

  assert {
    condition     = alltrue([for flow in traffic.bulk.flows : flow.messages_delivered == 100])
    error_message = "A flow did not deliver all its messages."
  }
}

# As in a training job, every host waits for the slowest. The sums are checked.
scenario "all_reduce" {
  traffic "sum" {
    from     = host.node
    to       = host.node
    pattern  = "all_reduce"
    size     = lab.kind == "vm" ? "256KiB" : "4MiB"
    messages = 3
  }
}

# A rehearsal for `rdmactl doctor -faults bad_cable`. Only sim and vm can slow a cable.
scenario "bad_cable" {
  enabled = contains(["sim", "vm"], lab.kind)

  traffic "still_works" {
    from     = values(host.node)[0]
    to       = values(host.node)[1]
    messages = 1
  }

  fault "slow" {
    link      = values(link.access)[1][0]
    bandwidth = lab.kind == "sim" ? "${0.8 * bps(var.bandwidth)}bit/s" : "5Mbit/s"
  }
}
