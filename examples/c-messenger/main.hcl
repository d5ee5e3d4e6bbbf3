# Runs a C program between two hosts, and explains it if it hangs. Build it first:
#
#   make -C examples/c-messenger BUG=LOST_CREDIT
#   rdmactl apply -lab vm examples/c-messenger

variable "builds" {
  description = "The builds of the messenger to try, each as a case."
  default     = ["messenger"]
}

variable "strict" {
  description = "Whether to fail it for what only Soft-RoCE forgives."
  default     = true
}

variable "runs" { default = 1 }

host "server" {}
host "client" {}

scenario "messenger" {
  matrix { build = var.builds }

  repeat      = var.runs
  stall_after = "2s"
  timeout     = "2m"

  program "server" {
    host       = host.server
    files      = matrix.build
    command    = ["./${basename(matrix.build)}", "server", host.server.address]
    ready_port = 7471
    observe    = true
    strict     = var.strict
  }

  program "client" {
    host    = host.client
    after   = ["server"]
    files   = matrix.build
    command = ["./${basename(matrix.build)}", "client", host.client.address, host.server.address]
    observe = true
    strict  = var.strict
  }

  assert {
    condition     = program.server.verbs.receives_completed == 100
    error_message = "The server did not take every message."
  }
}
