// Command rdmactl runs RDMA test scenarios that are described in HCL. All of it is
// in package cli, so that a program with policies of its own can be an rdmactl too.
package main

import "github.com/rdmactl/rdmactl/cmd/rdmactl/cli"

func main() { cli.Main() }
