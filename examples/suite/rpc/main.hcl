module "pod" { source = "../modules/pod" }

scenario "read" {
  description = "Small reads from every storage server."
  tags        = ["smoke"]

  matrix { depth = [1, 8] }

  traffic "get" {
    from       = module.pod.clients
    to         = module.pod.osds
    profile    = [module.pod.production, module.pod.low_latency]
    pattern    = "rpc"
    size       = 64
    reply_size = "4KiB"
    depth      = matrix.depth
    messages   = 100
  }

  assert {
    condition     = traffic.get.latency_ns.p99 < ns("250us")
    error_message = "Reads are slow."
  }
}
