# Every system, attack and defence of both papers.
pads: [lcnn, resnet34, senet50]
back_ends: [plda, bvector]
black_box:
  students: [lcnn, resnet34, senet50]
  defences: [adv-fgsm, adv-pgd, adv-ganba, ganba-black-box]
classical:
  features: [mfcc, lfcc, cqcc]
  classifiers: [gmm, svm, svmstats, adaboost]
  studies: [fusion, gender, silence]
