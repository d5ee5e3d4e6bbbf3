# What the team's messenger is set to in production.
profile "production" {
  qp {
    ack_timeout = "17ms"
    retry       = 7
  }
  segmentation { size = "64KiB" }
}

# For small requests, on top of production.
profile "low_latency" {
  qp { inline = 128 }
  polling { mode = "busy" }
}

output "production" { value = profile.production }
output "low_latency" { value = profile.low_latency }
