# One pipeline for every profile. The lists in params.yaml choose what it trains and compares.
# `check` runs first, every time. In data/inputs it fingerprints what DVC cannot see: the code that each stage imports,
# your recordings and your own models.
vars:
  - code: data/inputs/code

stages:
  check:
    cmd: sh stage.sh check
    always_changed: true
    outs: [data/inputs]

  simulate:  # Talkers, if you brought none, and their spoofs.
    cmd: sh stage.sh simulate
    params: [scenario, corpus.source, gather, simulation]
    deps: ["${code}/simulate", data/inputs/corpus]
    outs: [data/sources, data/simulated]

  synthesise:  # Spoofs from neural models.
    matrix: {source: "${neural_spoofs}"}
    cmd: sh stage.sh synthesise ${item.source}
    params: [scenario, corpus.source]
    deps: ["${code}/synthesise", "data/inputs/neural/${item.source}", data/inputs/corpus, data/simulated]
    outs: ["data/neural/${item.source}"]

  ingest:  # Decodes each file once.
    matrix: {part: [corpus, background]}
    cmd: sh stage.sh ingest ${item.part}
    params: [scenario, corpus.source, neural_spoofs]
    deps: ["${code}/ingest", "data/inputs/${item.part}", "data/inputs/labelled/${item.part}", data/sources, data/simulated, data/neural]
    outs: ["data/${item.part}"]

  extract:
    matrix: {kind: "${classical.features}"}
    cmd: sh stage.sh extract ${item.kind}
    deps: ["${code}/extract", data/corpus]
    outs: ["data/features/classical/${item.kind}"]

  train_asv:
    matrix: {seed: "${seeds}"}
    cmd: sh stage.sh train_asv ${item.seed}
    params: [asv, telephone_share]
    deps: ["${code}/train_asv", data/inputs/asv, data/corpus, data/background]
    outs: [&asv "models/seed-${item.seed}/asv"]

  train_pad:
    matrix: {seed: "${seeds}", pad: "${pads}"}
    cmd: sh stage.sh train_pad ${item.seed} ${item.pad}
    params: [pad, telephone_share, own.asv]
    deps: ["${code}/train_pad", "data/inputs/pads/${item.pad}", data/corpus, data/background]
    outs: ["models/seed-${item.seed}/pads/${item.pad}"]

  train_classical:
    matrix: {seed: "${seeds}", kind: "${classical.features}", classifier: "${classical.classifiers}"}
    cmd: sh stage.sh train_classical ${item.seed} ${item.kind} ${item.classifier}
    params: [classical.settings]
    deps: ["${code}/train_classical", data/corpus, "data/features/classical/${item.kind}"]
    outs: ["models/seed-${item.seed}/pads/${item.kind}-${item.classifier}"]

  search:  # For the α, β and ε that do the most harm on dev.
    matrix: {seed: "${seeds}"}
    cmd: sh stage.sh search ${item.seed}
    params: [back_ends.0, search, ganba]
    deps: ["${code}/search", data/corpus, *asv, &pad "models/seed-${item.seed}/pads/${pads[0]}"]
    outs: [&search "results/seed-${item.seed}/search"]

  imitate:  # Trains the models of an attacker who cannot see ours.
    matrix: {seed: "${seeds}"}
    cmd: sh stage.sh imitate ${item.seed}
    params: [back_ends.0, black_box.students, student, asv, telephone_share, pad, ganba, audit.surrogate_steps]
    deps: ["${code}/imitate", data/corpus, data/background, *asv, *pad]
    outs: [&students "models/seed-${item.seed}/students", &surrogate "models/seed-${item.seed}/surrogate"]

  harden:
    matrix: {seed: "${seeds}"}
    cmd: sh stage.sh harden ${item.seed}
    params: [back_ends.0, defences, adaptive_defences, black_box, defence, robust, telephone_share, asv, pad, ganba, search]
    deps: ["${code}/harden", data/corpus, data/background, *asv, *pad, *search, *students]
    outs: [&defences "models/seed-${item.seed}/defences"]

  attack:  # The paper's attacks.
    matrix: {seed: "${seeds}"}
    cmd: sh stage.sh attack ${item.seed}
    params: [back_ends.0, attacks, fgsm, pgd, ganba, black_box, beside, evaluation]
    deps: ["${code}/attack", data/corpus, *asv, &pads "models/seed-${item.seed}/pads", *search, *students, *defences]
    outs: ["results/seed-${item.seed}/white-box", "results/seed-${item.seed}/black-box"]

  evaluate:  # Every system, unattacked.
    matrix: {seed: "${seeds}"}
    cmd: sh stage.sh evaluate ${item.seed}
    params: [pads, back_ends, beside, classical]
    deps: ["${code}/evaluate", data/corpus, *asv, *pads, *defences]
    outs: ["results/seed-${item.seed}/unattacked", "results/seed-${item.seed}/studies"]

  audit:  # An informed attacker's attacks.
    matrix: {seed: "${seeds}"}
    cmd: sh stage.sh audit ${item.seed}
    params: [back_ends.0, beside, telephone_share, audit]
    deps: ["${code}/audit", data/corpus, *asv, *pads, *surrogate, *defences]
    outs: ["results/seed-${item.seed}/audit"]

  export:  # The defence that did best in the dev audit.
    cmd: sh stage.sh export ${seeds[0]}
    params: [profile, scenario, corpus.source, back_ends.0, beside, export]
    deps: ["${code}/export", data/corpus, "models/seed-${seeds[0]}", "results/seed-${seeds[0]}/audit"]
    outs: [export]

  register:  # DVC cannot see the registry, so this looks every time.
    cmd: sh stage.sh register
    always_changed: true
    deps: [export]
    outs: [{registration/version.json: {cache: false}}]

  report:
    cmd: sh stage.sh report
    params: [{params.yaml: }]
    deps: ["${code}/report", models, results, export]
    outs: [reports]

metrics:
  - reports/metrics.json

plots:
  - DET curves: {x: false_accept, y: {reports/plots/det.csv: miss}, template: scatter}
  - White-box attacks by ε: {x: epsilon, y: {reports/plots/sweep.csv: eer_pad}, template: scatter}
