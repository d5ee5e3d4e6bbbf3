# The cluster, from its inventory: a host for each row, a leaf for each rack, and spines above them.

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
  labels   = { rack = each.value.rack, serial = each.value.serial }
}

switch "leaf" { for_each = local.racks }
switch "spine" { count = var.spines }

link "access" {
  for_each = host.node
  from     = each.value
  to       = switch.leaf[each.value.labels.rack]
}

link "uplink" {
  for_each = switch.leaf
  from     = each.value
  to       = switch.spine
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
