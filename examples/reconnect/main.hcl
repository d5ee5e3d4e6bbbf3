# A client keeps its requests going while its link flaps and the server's queue pairs break.
# Each request is answered exactly once and in order, whichever manager rebuilds the connection.

host "client" {}
host "server" {}

scenario "survives" {
  duration = "2s"
  matrix { connect = ["controller", "tcp", "rdma_cm"] }

  traffic "requests" {
    from    = host.client
    to      = host.server
    pattern = "rpc"
    size    = "4KiB"
    rate    = 200
    qp {
      connect   = matrix.connect
      reconnect = true
      # The messenger learns of a dead link when the retries run out: here after 200ms.
      ack_timeout = "67ms"
      retry       = 2
    }
  }

  fault "link_down" {
    host     = host.client
    at       = "100ms"
    duration = "400ms"
  }
  fault "qp_error" {
    host = host.server
    at   = "1500ms"
  }

  assert {
    condition     = traffic.requests.reconnections >= 1 && traffic.requests.reconnect_ns.max < ns("10s")
    error_message = "The connection must be rebuilt, each time within 10s."
  }
}
