"""The figures that the two papers give for ASVspoof 2019. They are shown beside ours, and never computed with."""

from collections.abc import Mapping

Published = Mapping[str, float]

_TABLE_1_FIGURES = ("eer_pad", "eer_asv", "eer_asv_spoof", "eer_joint", "min_tdcf_2019")
_TABLE_1 = {
    ("lcnn", "plda"): {"LA": (5.85, 4.71, 30.58, 19.87, 0.1237), "PA": (4.62, 6.87, 18.43, 13.12, 0.1221)},
    ("lcnn", "bvector"): {"LA": (5.85, 4.89, 30.77, 20.12, 0.1256), "PA": (4.62, 7.13, 19.21, 13.89, 0.1274)},
    ("senet50", "plda"): {"LA": (6.29, 4.71, 30.58, 21.15, 0.1307), "PA": (5.17, 6.87, 18.43, 14.48, 0.1328)},
    ("senet50", "bvector"): {"LA": (6.29, 4.89, 30.77, 21.74, 0.1332), "PA": (5.17, 7.13, 19.21, 14.81, 0.1356)},
    ("resnet34", "plda"): {"LA": (6.75, 4.71, 30.58, 22.68, 0.1412), "PA": (5.62, 6.87, 18.43, 15.75, 0.1415)},
    ("resnet34", "bvector"): {"LA": (6.75, 4.89, 30.77, 23.09, 0.1456), "PA": (5.62, 7.13, 19.21, 15.97, 0.1439)},
}
_TABLE_2_FIGURES = ("eer_pad", "eer_asv_spoof", "eer_joint", "min_tdcf_2019")
_TABLE_2: dict[tuple[str, str], dict[str, tuple[float | None, ...]]] = {
    ("none", "none"): {"LA": (5.85, 30.58, 19.87, 0.1237), "PA": (4.62, 18.43, 13.12, 0.1221)},
    ("pgd", "adv-fgsm"): {"LA": (8.42, 30.78, 24.68, 0.1532), "PA": (7.50, 19.87, 16.42, 0.1434)},
    ("ganba", "adv-fgsm"): {"LA": (20.34, 29.18, 40.12, 0.3304), "PA": (16.23, 17.56, 35.43, 0.3012)},
    ("fgsm", "adv-pgd"): {"LA": (7.34, 31.03, 23.75, 0.1476), "PA": (6.73, 19.02, 15.78, 0.1389)},
    ("pgd", "adv-pgd"): {"LA": (8.07, 30.89, 23.12, 0.1502), "PA": (7.82, 18.07, 16.19, 0.1476)},
    ("ganba", "adv-pgd"): {"LA": (17.65, 29.87, 38.39, 0.3009), "PA": (15.03, 17.10, 34.32, 0.2893)},
    ("fgsm", "adv-ganba"): {"LA": (5.14, 30.51, 18.95, 0.1102), "PA": (3.96, 18.56, 12.16, 0.1084)},
    ("pgd", "adv-ganba"): {"LA": (5.33, 30.44, 19.22, 0.1204), "PA": (4.22, 18.31, 12.34, 0.1121)},
    ("ganba", "adv-ganba"): {"LA": (5.45, 30.66, 19.66, 0.1222), "PA": (4.37, 18.72, 12.48, 0.1145)},
    ("fgsm", "ganba-black-box"): {"LA": (4.12, 30.33, 17.74, 0.1011), "PA": (3.21, 18.22, 11.16, 0.0976)},
    ("pgd", "ganba-black-box"): {"LA": (4.46, 30.74, 18.15, 0.1056), "PA": (3.53, 18.31, 11.24, 0.0996)},
    ("ganba", "ganba-black-box"): {"LA": (4.75, 30.62, 18.53, 0.1079), "PA": (3.68, 18.56, 11.36, 0.1015)},
    # The text gives this one value of Figures 5 and 6, and it is the same experiment as these rows.
    ("ganba", "none"): {"LA": (None, None, 50.12, None), "PA": (None, None, 40.12, None)},
}
# By PAD, back end and student.
_TABLE_2_SYSTEMS = {("lcnn", "plda", "none"): _TABLE_2, ("lcnn", "plda", "senet50"): _TABLE_2}
# Points of joint EER by which white-box GANBA beats the best PGD.
WHITE_BOX_LEAD = {"LA": 27.63, "PA": 20.94}
# Accuracy and EER in percent.
CLASSICAL = {
    "mfcc-svm": {"train": (96, 5), "dev": (94, 8)},
    "cqcc-svm": {"train": (90, 46), "dev": (90, 49)},
    "mfcc-gmm": {"train": (84, 12), "dev": (83, 13)},
    "cqcc-gmm": {"train": (80, 44), "dev": (79, 45)},
}


def table_1(scenario: str, pad: str, asv: str) -> Published:
    """Empty for a system that the paper did not run."""
    return dict(zip(_TABLE_1_FIGURES, _TABLE_1.get((pad, asv), {}).get(scenario, ()), strict=False))


def table_2(scenario: str, pad: str, asv: str, student: str, attack: str, defence: str) -> Published:
    """Empty unless the paper ran the same victim against the same student."""
    rows = _TABLE_2_SYSTEMS.get((pad, asv, student), {})
    figures = zip(_TABLE_2_FIGURES, rows.get((attack, defence), {}).get(scenario, ()), strict=False)
    return {name: value for name, value in figures if value is not None}
