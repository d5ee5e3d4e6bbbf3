# perftest's tests with no options, as rdmactl's own traffic. The hosts need no perftest.
#
#   rdmactl apply -target write_lat examples/perftest/same

host "server" {}
host "client" {}

# What perftest sets on every queue pair, where rdmactl's default is another.
profile "perftest" {
  qp {
    ack_timeout  = "67ms"
    retry        = 7
    recv_depth   = 512
    signal_every = 1
  }
  polling { mode = "busy" }
}

# The latency patterns have perftest's size of 2 bytes, and send inline what it does.
scenario "send_lat" {
  traffic "t" {
    from     = host.client
    to       = host.server
    pattern  = "raw_send_lat"
    profile  = profile.perftest
    messages = 1000
  }
}

scenario "write_lat" {
  traffic "t" {
    from     = host.client
    to       = host.server
    pattern  = "raw_write_lat"
    profile  = profile.perftest
    messages = 1000
  }
}

scenario "read_lat" {
  traffic "t" {
    from     = host.client
    to       = host.server
    pattern  = "raw_read_lat"
    profile  = profile.perftest
    messages = 1000
  }
}

# ib_atomic_lat, and with -A CMP_AND_SWAP
scenario "atomic_lat" {
  matrix { pattern = ["raw_atomic", "raw_compare_swap"] }

  traffic "t" {
    from     = host.client
    to       = host.server
    pattern  = matrix.pattern
    profile  = profile.perftest
    depth    = 1
    messages = 1000
  }
}

scenario "bw" {
  matrix { pattern = ["raw_send", "raw_write", "raw_read"] }

  traffic "t" {
    from     = host.client
    to       = host.server
    pattern  = matrix.pattern
    profile  = profile.perftest
    size     = "64KiB"
    messages = matrix.pattern == "raw_write" ? 5000 : 1000
  }
}
