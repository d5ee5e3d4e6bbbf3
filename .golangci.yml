version: "2"

run:
  build-tags: [rxe, vm, full, dist]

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
    # The layers of docs/architecture.md, from the top. Each rule keeps one layer from all
    # those below it. A package that is in no list is in the lowest, and can import none of them.
    depguard:
      rules:
        front:
          files:
            - $all
            - &front "!**/{agent,agent/task,cmd/rdmactl,cmd/rdmactl/cli,internal/standin,runner,runner/rdmatest,spec}/*.go"
            - &users "!**/{examples,fixtures}/**"
          deny:
            - pkg: github.com/rdmactl/rdmactl/agent
            - pkg: github.com/rdmactl/rdmactl/cmd
            - pkg: github.com/rdmactl/rdmactl/internal/standin
            - pkg: github.com/rdmactl/rdmactl/runner$
            - pkg: github.com/rdmactl/rdmactl/runner/rdmatest
            - pkg: github.com/rdmactl/rdmactl/spec
        controller:
          files:
            - $all
            - *front
            - *users
            - &controller "!**/internal/{apply,chart,compare,diagnose,doctor,draft,evidence,explore,figures,guest,health,history,lab,provenance,report,selftest,store,trial,verdict}/**"
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal/apply
            - pkg: github.com/rdmactl/rdmactl/internal/chart
            - pkg: github.com/rdmactl/rdmactl/internal/compare
            - pkg: github.com/rdmactl/rdmactl/internal/diagnose
            - pkg: github.com/rdmactl/rdmactl/internal/doctor
            - pkg: github.com/rdmactl/rdmactl/internal/draft
            - pkg: github.com/rdmactl/rdmactl/internal/evidence
            - pkg: github.com/rdmactl/rdmactl/internal/explore
            - pkg: github.com/rdmactl/rdmactl/internal/figures
            - pkg: github.com/rdmactl/rdmactl/internal/guest
            - pkg: github.com/rdmactl/rdmactl/internal/health
            - pkg: github.com/rdmactl/rdmactl/internal/history
            - pkg: github.com/rdmactl/rdmactl/internal/lab
            - pkg: github.com/rdmactl/rdmactl/internal/provenance
            - pkg: github.com/rdmactl/rdmactl/internal/report
            - pkg: github.com/rdmactl/rdmactl/internal/selftest
            - pkg: github.com/rdmactl/rdmactl/internal/store
            - pkg: github.com/rdmactl/rdmactl/internal/trial
            - pkg: github.com/rdmactl/rdmactl/internal/verdict
        language:
          files:
            - $all
            - *front
            - *users
            - *controller
            - &language "!**/internal/{blocks,editor,hcleval,layout,lsp,metric,plan,setting}/**"
            - &result "!**/runner/result/**"
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal/blocks
            - pkg: github.com/rdmactl/rdmactl/internal/editor
            - pkg: github.com/rdmactl/rdmactl/internal/hcleval
            - pkg: github.com/rdmactl/rdmactl/internal/layout
            - pkg: github.com/rdmactl/rdmactl/internal/lsp
            - pkg: github.com/rdmactl/rdmactl/internal/metric
            - pkg: github.com/rdmactl/rdmactl/internal/plan
            - pkg: github.com/rdmactl/rdmactl/internal/setting
            - pkg: github.com/rdmactl/rdmactl/runner/result
        agent:
          files:
            - $all
            - *front
            - *users
            - *controller
            - *language
            - *result
            - &agent "!**/internal/{control,host}/**"
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal/control
            - pkg: github.com/rdmactl/rdmactl/internal/host
        workload:
          files:
            - $all
            - *front
            - *users
            - *controller
            - *language
            - *result
            - *agent
            - &workload "!**/internal/{fault,keeper,latency,observe,pattern,program,timeline,traffic}/**"
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal/fault
            - pkg: github.com/rdmactl/rdmactl/internal/keeper
            - pkg: github.com/rdmactl/rdmactl/internal/latency
            - pkg: github.com/rdmactl/rdmactl/internal/observe
            - pkg: github.com/rdmactl/rdmactl/internal/pattern
            - pkg: github.com/rdmactl/rdmactl/internal/program
            - pkg: github.com/rdmactl/rdmactl/internal/timeline
            - pkg: github.com/rdmactl/rdmactl/internal/traffic
        messenger:
          files:
            - $all
            - *front
            - *users
            - *controller
            - *language
            - *result
            - *agent
            - *workload
            - &messenger "!**/internal/{connect,messenger,rules}/**"
            - &msgr "!**/msgr/*.go"
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal/connect
            - pkg: github.com/rdmactl/rdmactl/internal/messenger
            - pkg: github.com/rdmactl/rdmactl/internal/rules
            - pkg: github.com/rdmactl/rdmactl/msgr$
        devices:
          files:
            - $all
            - *front
            - *users
            - *controller
            - *language
            - *result
            - *agent
            - *workload
            - *messenger
            - *msgr
            - &devices "!**/internal/{abi,conformance,counters,native,netem,network,nic,ondemand,rdmacm,trace}/**"
            - &verbs "!**/msgr/verbs/**"
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal/abi
            - pkg: github.com/rdmactl/rdmactl/internal/conformance
            - pkg: github.com/rdmactl/rdmactl/internal/counters
            - pkg: github.com/rdmactl/rdmactl/internal/native
            - pkg: github.com/rdmactl/rdmactl/internal/netem
            - pkg: github.com/rdmactl/rdmactl/internal/network
            - pkg: github.com/rdmactl/rdmactl/internal/nic
            - pkg: github.com/rdmactl/rdmactl/internal/ondemand
            - pkg: github.com/rdmactl/rdmactl/internal/rdmacm
            - pkg: github.com/rdmactl/rdmactl/internal/trace
            - pkg: github.com/rdmactl/rdmactl/msgr/verbs
        users:
          files: ["**/fixtures/**", "**/examples/**"]
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal
        hcl:
          files: ["!**/internal/{blocks,editor,hcleval,metric,setting}/**"]
          deny:
            - pkg: github.com/hashicorp/hcl
            - pkg: github.com/zclconf/go-cty
        # A diagnosis reads evidence, never the list of faults.
        diagnosis:
          files: ["**/internal/diagnose/**", "**/internal/doctor/blame/**"]
          deny:
            - pkg: github.com/rdmactl/rdmactl/internal/control
            - pkg: github.com/rdmactl/rdmactl/internal/evidence
            - pkg: github.com/rdmactl/rdmactl/internal/fault
            - pkg: github.com/rdmactl/rdmactl/internal/layout
            - pkg: github.com/rdmactl/rdmactl/internal/plan
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rdmactl/rdmactl]
