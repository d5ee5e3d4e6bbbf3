# The conformance suite for a flow-control policy. Each scenario's name is a claim.

variable "policy" { type = string }
variable "uses_window" { type = bool }
variable "options" {
  type    = any
  default = null
}

host "server" {}
host "client" { count = 2 }

locals {
  simulated   = lab.kind == "sim"
  stall_after = local.simulated ? "20ms" : "10s"
  slow        = local.simulated ? "20us" : "2ms"
  mixed       = { "0" = 1, "1" = 1, "1008" = 2, "1009" = 1, "9000" = 1 }
}

# A message of 1008 bytes fills one segment, so that no two can share a credit.
profile "tested" {
  flow_control {
    policy  = var.policy
    options = var.options
  }
  segmentation { size = 1024 }
  polling { mode = "event" }
}

profile "few_receives" {
  qp { recv_depth = 3 }
}

scenario "carries_one_way_traffic" {
  stall_after = local.stall_after
  matrix { recv_depth = [2, 4, 16] }

  traffic "t" {
    from     = host.client[0]
    to       = host.server
    profile  = profile.tested
    size     = 1008
    messages = 100
    qp {
      send_depth = 8
      recv_depth = matrix.recv_depth
    }
  }
}

scenario "holds_back_for_a_slow_receiver" {
  stall_after = local.stall_after
  matrix { size = [1008, 20000] }

  traffic "t" {
    from         = host.client[0]
    to           = host.server
    profile      = profile.tested
    size         = matrix.size
    messages     = matrix.size > 1008 ? 4 : 30
    consume_time = local.slow
    qp {
      send_depth = 32
      recv_depth = 6
    }
  }
}

scenario "resumes_after_a_paused_receiver" {
  stall_after = local.stall_after

  traffic "t" {
    from     = host.client[0]
    to       = host.server
    profile  = profile.tested
    size     = local.mixed
    messages = 30
    qp {
      send_depth = 16
      recv_depth = 8
    }
  }

  fault "pause_receiver" {
    host           = host.server
    after_messages = 5
    duration       = local.simulated ? "1ms" : "100ms"
  }
}

scenario "drains_when_both_ends_are_saturated" {
  stall_after = local.stall_after
  matrix {
    send_depth = [1, 8]
    recv_depth = [2, 4, 16]
  }

  traffic "t" {
    from          = host.client[0]
    to            = host.server
    bidirectional = true
    profile       = profile.tested
    size          = local.mixed
    messages      = 16
    depth         = 16
    consume_time  = matrix.send_depth > 1 ? local.slow : "0s"
    qp {
      send_depth = matrix.send_depth
      recv_depth = matrix.recv_depth
    }
  }
}

scenario "works_at_either_extreme_of_the_threshold" {
  enabled     = var.uses_window
  stall_after = local.stall_after
  matrix {
    threshold     = [1, 4]
    bidirectional = [false, true]
  }

  traffic "t" {
    from          = host.client[0]
    to            = host.server
    bidirectional = matrix.bidirectional
    profile       = profile.tested
    size          = local.mixed
    messages      = 20
    qp { send_depth = 8 }
    flow_control {
      window    = 4
      threshold = matrix.threshold
    }
  }
}

scenario "carries_requests_and_replies_between_unequal_ends" {
  stall_after = local.stall_after
  matrix { pattern = ["pingpong", "rpc", "write_flush"] }

  traffic "t" {
    from       = host.client[0]
    to         = host.server
    pattern    = matrix.pattern
    profile    = profile.tested
    to_profile = profile.few_receives
    size       = { "1" = 1, "5000" = 1 }
    messages   = 12
    qp {
      send_depth = 4
      recv_depth = 12
    }
  }
}

scenario "keeps_connections_apart" {
  stall_after = local.stall_after
  matrix { shared_receives = [false, true] }

  traffic "t" {
    from        = host.client
    to          = host.server
    connections = 2
    profile     = profile.tested
    size        = 1008
    messages    = 16
    qp {
      send_depth = 8
      recv_depth = matrix.shared_receives ? null : 6
      srq_depth  = matrix.shared_receives ? 24 : null
    }
  }
}

scenario "shares_a_connection_with_ring_reports" {
  stall_after = local.stall_after

  traffic "t" {
    from          = host.client[0]
    to            = host.server
    bidirectional = true
    profile       = profile.tested
    size          = local.mixed
    messages      = 20
    qp {
      send_depth = 4
      recv_depth = 6
    }
    segmentation {
      transfer  = "write_imm"
      ring_size = 3000
    }
  }
}

scenario "keeps_its_credits_across_reconnections" {
  stall_after = local.stall_after

  traffic "t" {
    from          = host.client[0]
    to            = host.server
    bidirectional = true
    profile       = profile.tested
    size          = 1008
    messages      = 30
    qp {
      send_depth = 4
      recv_depth = 6
      reconnect  = true
    }
  }

  fault "qp_error" {
    host           = host.client[0]
    after_messages = 5
  }
  fault "qp_error" {
    host           = host.server
    after_messages = 25
  }
}
