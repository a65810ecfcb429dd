software-deployment-method: [conda]
conda-prefix: ~/.cache/brainalign/rules
rerun-incomplete: true
scheduler: greedy
