module "pod" {
  source    = "../modules/pod"
  clients   = 1
  bandwidth = "100Gbit/s"
}

# How much credit small writes need to fill the path across the spines.
scenario "credit" {
  matrix { window = [8, 16, 64] }

  traffic "put" {
    from     = module.pod.clients
    to       = module.pod.osds[0]
    profile  = module.pod.production
    size     = 512
    messages = 1000

    flow_control { window = matrix.window }
  }
}
