version: "2"

run:
  build-tags: [rxe, vm, full]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    # Data goes one way, so imports do too. A folder's rule holds for its part of internal/.
    depguard:
      rules:
        msgr:
          files: ["**/msgr/**"]
          deny:
            - pkg: github.com/rdmactl/rdmactl/agent
            - pkg: github.com/rdmactl/rdmactl/internal/agent
            - pkg: github.com/rdmactl/rdmactl/spec
            - pkg: github.com/rdmactl/rdmactl/internal/spec
            - pkg: github.com/rdmactl/rdmactl/runner
            - pkg: github.com/rdmactl/rdmactl/internal/runner
        agent:
          files: ["**/agent/**"]
          deny:
            - pkg: github.com/rdmactl/rdmactl/spec
            - pkg: github.com/rdmactl/rdmactl/internal/spec
            - pkg: github.com/rdmactl/rdmactl/runner
            - pkg: github.com/rdmactl/rdmactl/internal/runner
        spec:
          files: ["**/spec/**"]
          deny:
            - pkg: github.com/rdmactl/rdmactl/agent$
            - pkg: github.com/rdmactl/rdmactl/internal/agent
            - pkg: github.com/rdmactl/rdmactl/internal/msgr/endpoint
            - pkg: github.com/rdmactl/rdmactl/runner
            - pkg: github.com/rdmactl/rdmactl/internal/runner
        cmd:
          files: ["**/cmd/**"]
          deny:
            - pkg: github.com/rdmactl/rdmactl/msgr
            - pkg: github.com/rdmactl/rdmactl/internal/msgr
        outsiders:
          files: ["**/fixtures/**", "**/examples/**"]
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal
        hcl:
          files: ["!**/spec/**"]
          deny:
            - pkg: github.com/hashicorp/hcl
            - pkg: github.com/zclconf/go-cty
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rdmactl/rdmactl]
