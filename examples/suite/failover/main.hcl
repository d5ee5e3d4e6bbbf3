module "pod" { source = "../modules/pod" }

scenario "flap" {
  description = "A storage server's cable drops out for less time than the retries last."
  tags        = ["faults"]

  traffic "put" {
    from     = module.pod.clients
    to       = module.pod.osds[0]
    profile  = module.pod.production
    size     = "32KiB"
    messages = 50
  }

  fault "link_down" {
    link     = module.pod.storage_links[0]
    at       = "200us"
    duration = "5ms"
  }

  assert {
    condition     = traffic.put.longest_gap_ns < ns("50ms")
    error_message = "The writes took too long to go on."
  }
}
