"""The literature that the Methods cite, by author and year."""

__all__ = ["cite", "references_in"]

_REFERENCES = {
    "Austin and Steyerberg 2019": "Austin PC, Steyerberg EW. The Integrated Calibration Index "
    "(ICI) and related metrics for quantifying the calibration of logistic regression models. Stat "
    "Med 2019;38:4051–65.",
    "Bartlett et al. 2015": "Bartlett JW, Seaman SR, White IR, Carpenter JR. Multiple imputation "
    "of covariates by fully conditional specification: accommodating the substantive model. Stat "
    "Methods Med Res 2015;24:462–87.",
    "Breiman 2001": "Breiman L. Random forests. Mach Learn 2001;45:5–32.",
    "Clopper and Pearson 1934": "Clopper CJ, Pearson ES. The use of confidence or fiducial limits "
    "illustrated in the case of the binomial. Biometrika 1934;26:404–13.",
    "Collins et al. 2024": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated "
    "guidance for reporting clinical prediction models that use regression or machine learning "
    "methods. BMJ 2024;385:e078378.",
    "Debray et al. 2019": "Debray TPA, Damen JAAG, Riley RD, et al. A framework for meta-analysis "
    "of prediction model studies with binary and time-to-event outcomes. Stat Methods Med Res "
    "2019;28:2768–86.",
    "Efron 2004": "Efron B. Large-scale simultaneous hypothesis testing: the choice of a null "
    "hypothesis. J Am Stat Assoc 2004;99:96–104.",
    "Firth 1993": "Firth D. Bias reduction of maximum likelihood estimates. Biometrika "
    "1993;80:27–38.",
    "Grambsch and Therneau 1994": "Grambsch PM, Therneau TM. Proportional hazards tests and "
    "diagnostics based on weighted residuals. Biometrika 1994;81:515–26.",
    "Harrell 2015": "Harrell FE. Regression Modeling Strategies. 2nd ed. Springer; 2015.",
    "Lei et al. 2018": "Lei J, G'Sell M, Rinaldo A, Tibshirani RJ, Wasserman L. Distribution-free "
    "predictive inference for regression. J Am Stat Assoc 2018;113:1094–111.",
    "McLernon et al. 2023": "McLernon DJ, Giardiello D, Van Calster B, et al. Assessing "
    "performance and clinical usefulness in prediction models with survival outcomes: practical "
    "guidance for Cox proportional hazards models. Ann Intern Med 2023;176:105–14.",
    "Piironen et al. 2020": "Piironen J, Paasiniemi M, Vehtari A. Projective inference in "
    "high-dimensional problems: prediction and feature selection. Electron J Stat 2020;14:2155–97.",
    "Rasmussen and Williams 2006": "Rasmussen CE, Williams CKI. Gaussian Processes for Machine "
    "Learning. MIT Press; 2006.",
    "Riley et al. 2020": "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size "
    "required for developing a clinical prediction model. BMJ 2020;368:m441.",
    "Rubin 1987": "Rubin DB. Multiple Imputation for Nonresponse in Surveys. Wiley; 1987.",
    "Schemper and Smith 1996": "Schemper M, Smith TL. A note on quantifying follow-up in studies "
    "of failure time. Control Clin Trials 1996;17:343–6.",
    "Steyerberg and Harrell 2016": "Steyerberg EW, Harrell FE. Prediction models need appropriate "
    "internal, internal-external, and external validation. J Clin Epidemiol 2016;69:245–7.",
    "Van Calster et al. 2019": "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg "
    "EW. Calibration: the Achilles heel of predictive analytics. BMC Med 2019;17:230.",
    "van Geloven et al. 2022": "van Geloven N, Giardiello D, Bonneville EF, et al. Validation of "
    "prediction models in the presence of competing risks: a guide through modern methods. BMJ "
    "2022;377:e069249.",
    "van Houwelingen 2007": "van Houwelingen HC. Dynamic prediction by landmarking in event "
    "history analysis. Scand J Stat 2007;34:70–85.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for "
    "evaluating prediction models. Med Decis Making 2006;26:565–74.",
    "Wolpert 1992": "Wolpert DH. Stacked generalization. Neural Netw 1992;5:241–59.",
}


def cite(author: str) -> str:
    """From the start of a reference's name, to its citation in brackets."""
    [name] = [name for name in _REFERENCES if name.startswith(author)]
    return f"({name})"


def references_in(text: str) -> list[str]:
    return [reference for name, reference in _REFERENCES.items() if f"({name})" in text]
