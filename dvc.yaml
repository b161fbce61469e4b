# One pipeline for every profile. The lists in params.yaml choose what it trains and compares.
# The entries under src/ are the modules that each stage imports; `make pipeline` rewrites them.
stages:
  check:
    cmd: ganba stage check
    deps: [params.yaml]
    outs: [data/checked]

  gather:
    cmd: ganba stage gather
    params: [corpus.source, gather]
    deps: [data/checked]
    outs: [data/sources]

  simulate:
    cmd: ganba stage simulate
    params: [scenario, corpus.source, simulation]
    deps: [data/sources/background, "${corpus.path}"]
    outs: [data/simulated]

  ingest:
    cmd: ganba stage ingest corpus
    params: [scenario, corpus.source]
    deps: [data/simulated, "${corpus.path}"]
    outs: [data/corpus]

  ingest_background:
    cmd: ganba stage ingest background
    deps: [data/checked, "${corpus.background}"]
    outs: [data/background]

  extract:
    cmd: ganba stage extract
    params: [features]
    deps: [data/corpus, data/background]
    outs: [data/features/asv-mfcc]

  extract_classical:
    foreach: ${classical.features}
    do:
      cmd: ganba stage extract_classical ${item}
      deps: [data/corpus]
      outs: ["data/features/classical/${item}"]

  train_asv:
    foreach: ${seeds}
    do:
      cmd: ${launcher} ganba stage train_asv ${item} asv
      params: [asv]
      deps: [data/corpus, data/background, data/features/asv-mfcc]
      outs: ["models/seed-${item}/asv"]

  train_pad:
    matrix: {seed: "${seeds}", pad: "${pads}"}
    cmd: ${launcher} ganba stage train_pad ${item.seed} ${item.pad}
    params: [pad]
    deps: [data/corpus]
    outs: ["models/seed-${item.seed}/pads/${item.pad}"]

  train_classical:
    matrix: {seed: "${seeds}", feature: "${classical.features}", classifier: "${classical.classifiers}"}
    cmd: ganba stage train_classical ${item.seed} ${item.feature} ${item.classifier}
    params: [classical.settings]
    deps: [data/corpus, "data/features/classical/${item.feature}"]
    outs: ["models/seed-${item.seed}/pads/${item.feature}-${item.classifier}"]

  search:
    foreach: ${seeds}
    do:
      cmd: ${launcher} ganba stage search ${item}
      params: [back_ends.0, search.ganba_trials, search.epsilon_trials, search.steps, search.pgd_steps, search.spoofs,
        ganba.alpha, ganba.beta, ganba.learning_rate, ganba.crop_frames, ganba.batch_size]
      deps: [data/corpus, "models/seed-${item}/asv", "models/seed-${item}/pads/${pads[0]}"]
      outs: ["results/seed-${item}/search"]

  attack:
    matrix: {seed: "${seeds}", attack: "${attacks}"}
    cmd: ${launcher} ganba stage attack ${item.seed} none ${item.attack}
    params: [back_ends.0, evaluation, "${item.attack}"]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "results/seed-${item.seed}/search/winners.json"]
    outs: ["results/seed-${item.seed}/white-box/none-${item.attack}"]

  defend:
    matrix: {seed: "${seeds}", defence: "${defences}"}
    cmd: ${launcher} ganba stage defend ${item.seed} ${item.defence}
    params: [defence.steps, defence.learning_rate, defence.train_asv, pad.batch_size, ganba.learning_rate,
      ganba.crop_frames, ganba.batch_size]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "results/seed-${item.seed}/search/winners.json"]
    outs: ["models/seed-${item.seed}/defences/${item.defence}"]

  attack_defended:
    matrix: {seed: "${seeds}", defence: "${defences}", attack: "${attacks}"}
    cmd: ${launcher} ganba stage attack ${item.seed} ${item.defence} ${item.attack}
    params: [back_ends.0, evaluation, "${item.attack}"]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/defences/${item.defence}",
      "results/seed-${item.seed}/search/winners.json"]
    outs: ["results/seed-${item.seed}/white-box/${item.defence}-${item.attack}"]

  train_attacker_asv:
    foreach: ${seeds}
    do:
      cmd: ${launcher} ganba stage train_asv ${item} attacker-asv
      params: [asv, black_box.students]
      deps: [data/corpus, data/background, data/features/asv-mfcc]
      outs: ["models/seed-${item}/attacker-asv"]

  train_student:
    matrix: {seed: "${seeds}", student: "${black_box.students}"}
    cmd: ${launcher} ganba stage train_student ${item.seed} ${item.student}
    params: [back_ends.0, student, pad, ganba.beta, ganba.learning_rate, ganba.crop_frames, ganba.batch_size]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "models/seed-${item.seed}/attacker-asv"]
    outs: ["models/seed-${item.seed}/students/${item.student}"]

  defend_black_box:
    matrix: {seed: "${seeds}", defence: "${black_box.defences}"}
    cmd: ${launcher} ganba stage defend ${item.seed} ${item.defence}
    params: [defence.steps, defence.learning_rate, defence.epsilon, defence.pgd_steps, pad.batch_size, ganba.beta,
      ganba.learning_rate, ganba.crop_frames, ganba.batch_size, search.defence_trials, search.steps, search.pgd_steps,
      search.spoofs]
    deps: [data/corpus, "models/seed-${item.seed}/pads/${pads[0]}", "models/seed-${item.seed}/students/${black_box.source}"]
    outs: ["models/seed-${item.seed}/defences/${item.defence}"]

  transfer:
    matrix: {seed: "${seeds}", student: "${black_box.students}"}
    cmd: ganba stage transfer ${item.seed} ${item.student}
    params: [back_ends.0, attacks, defences, black_box.defences, black_box.source, evaluation, fgsm.epsilon, pgd.epsilon,
      pgd.steps]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "models/seed-${item.seed}/students/${item.student}", "models/seed-${item.seed}/defences"]
    outs: ["results/seed-${item.seed}/black-box/${item.student}"]

  evaluate:
    foreach: ${seeds}
    do:
      cmd: ganba stage evaluate ${item}
      params: [pads, back_ends, defences, black_box.defences, classical.features, classical.classifiers]
      deps: [data/corpus, "models/seed-${item}/asv", "models/seed-${item}/pads", "models/seed-${item}/defences"]
      outs: ["results/seed-${item}/unattacked"]

  study:
    matrix: {seed: "${seeds}", study: "${classical.studies}"}
    cmd: ganba stage study ${item.seed} ${item.study}
    params: [pads, back_ends.0, defences, black_box.defences, classical.features, classical.classifiers, classical.settings]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads", "models/seed-${item.seed}/defences"]
    outs: ["results/seed-${item.seed}/studies/${item.study}"]

  export:
    cmd: ganba stage export ${seeds[0]}
    params: [profile, back_ends.0, defences, black_box.defences]
    deps: [data/corpus, "models/seed-${seeds[0]}/asv", "models/seed-${seeds[0]}/defences"]
    outs: [export]

  register:
    cmd: ganba stage register
    deps: [export]
    outs: [registration]

  report:
    cmd: ganba stage report
    params: [profile, seeds, pads, back_ends, attacks, defences, black_box, classical.features, classical.classifiers,
      classical.studies]
    deps: [results, export]
    outs: [reports]

metrics:
  - reports/metrics.json

plots:
  - DET curves:
      x: false_accept
      y: {reports/plots/det.csv: miss}
      template: scatter
  - White-box attacks by ε:
      x: epsilon
      y: {reports/plots/sweep.csv: eer_pad}
      template: scatter
