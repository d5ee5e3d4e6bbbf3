module "pod" {
  source    = "../modules/pod"
  clients   = 1
  bandwidth = "100Gbit/s"
}

scenario "credit" {
  description = "How much credit small writes need to fill the path across the spines."
  tags        = ["throughput", "smoke"]

  matrix { window = [8, 16, 64] }

  traffic "put" {
    from     = module.pod.clients
    to       = module.pod.osds[0]
    profile  = module.pod.production
    size     = 512
    depth    = 512
    messages = 1000

    flow_control { window = matrix.window }
  }

  check "window_pays" {
    condition     = case["window=64"].traffic.put.throughput_bps >= 2 * case["window=8"].traffic.put.throughput_bps
    error_message = "Window 64 is not twice as fast as window 8."
  }

  check "never_slower" {
    condition = alltrue(flatten([for small in cases : [
      for large in cases : large.traffic.put.throughput_bps >= 0.97 * small.traffic.put.throughput_bps
      if large.matrix.window > small.matrix.window
    ]]))
    error_message = "A larger window is slower."
  }
}
