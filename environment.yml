# conda env create -f environment.yml && conda activate tabdae && dvc repro
name: tabdae
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - charset-normalizer>=3.4
  - dvc>=3.67
  - git
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - narwhals>=2.0
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=3.0
  - platformdirs>=4
  - pyarrow>=17
  - pydantic>=2.10
  - pytorch>=2.11 # the CUDA build where there is a driver, else the CPU's
  - pyyaml>=6.0
  - requests>=2.32
  - rich>=13.9
  - safetensors>=0.5
  - scikit-learn>=1.6
  - scipy>=1.14
  - typer
  - pip
  - pip:
      - --editable . # and whatever else pyproject.toml asks for
