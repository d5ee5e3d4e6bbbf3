# The pod that every spec of the suite runs on: storage servers on one leaf, and their clients on another.

variable "clients" {
  description = "Hosts on the clients' leaf."
  type        = number
  default     = 2

  validation {
    condition     = var.clients >= 1 && var.clients <= 16
    error_message = "A leaf has room for 1 to 16 clients."
  }
}

variable "bandwidth" {
  description = "The rate of every cable."
  type        = string
  default     = "25Gbit/s"
}

host "client" { count = var.clients }
host "osd" { count = 3 }

switch "leaf" { count = 2 }
switch "spine" { count = 2 }

link "clients" {
  from      = host.client
  to        = switch.leaf[0]
  bandwidth = var.bandwidth
}

link "storage" {
  from      = host.osd
  to        = switch.leaf[1]
  bandwidth = var.bandwidth
}

link "uplink" {
  from      = switch.leaf
  to        = switch.spine
  latency   = "2us"
  bandwidth = var.bandwidth
}

output "clients" { value = host.client }
output "osds" { value = host.osd }

output "storage_links" {
  description = "The cable of each storage server."
  value       = link.storage
}

output "line_rate_bps" { value = bps(var.bandwidth) }
