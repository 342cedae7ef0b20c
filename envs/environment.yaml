# The pins of requirements.txt, for `snakemake --use-conda`.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - jinja2==3.1.6
      - jsonschema==4.26.0
      - kymatio==0.3.0
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - pillow==13.0.0
      - pooch==1.9.0
      - psutil==7.2.2
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-image==0.26.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - snakemake==9.27.2
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
