module "pod" {
  source  = "../modules/pod"
  clients = 4
}

scenario "write" {
  description = "Every client writes to the primary, which copies to its two replicas."
  tags        = ["throughput"]

  matrix { size = ["64KiB", "512KiB"] }

  traffic "ingest" {
    from     = module.pod.clients
    to       = module.pod.osds[0]
    profile  = module.pod.production
    size     = matrix.size
    messages = 8
  }

  traffic "replicate" {
    from     = module.pod.osds[0]
    to       = slice(module.pod.osds, 1, 3)
    profile  = module.pod.production
    size     = matrix.size
    messages = 16
  }

  assert {
    condition     = traffic.ingest.throughput_bps >= 0.6 * module.pod.line_rate_bps
    error_message = "The clients do not fill the primary's cable."
  }
}
