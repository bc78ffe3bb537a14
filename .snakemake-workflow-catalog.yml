usage:
  mandatory-flags:
    desc: The rules call the varsure package. Install it beside Snakemake first, as README.md says.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
