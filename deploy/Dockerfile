# From the repository's root:
#   docker build -f deploy/Dockerfile -t clinsts:cpu .
#   docker build -f deploy/Dockerfile -t clinsts:cuda --build-arg TORCH_BACKEND=cu132 .
# PyTorch's CUDA wheels bring their own libraries, so both images have one base. The host supplies the driver.
FROM python:3.11-slim-bookworm

# Ray's autoscaler reaches workers with ssh and rsync, and KubeRay probes them with wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openssh-client rsync wget wordnet-base \
    && rm -rf /var/lib/apt/lists/*

ARG TORCH_BACKEND=cpu
COPY pyproject.toml constraints.txt README.md /opt/clinsts/
COPY clinsts /opt/clinsts/clinsts
# Not in a virtual environment: Ray's launcher uses login shells, which reset PATH. Its AWS autoscaler needs boto3.
RUN pip install --no-cache-dir --constraint /opt/clinsts/constraints.txt uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH_BACKEND" \
        --constraint /opt/clinsts/constraints.txt /opt/clinsts boto3

# `ray up` mounts the token with its owner and mode, so this must be the id of the user that it logs in as.
ARG USER_ID=1000
RUN useradd --create-home --uid "$USER_ID" clinsts
USER $USER_ID
WORKDIR /home/clinsts
ENV HOME=/home/clinsts \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:1/ \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1
# Without this file, Ray's head probes cloud metadata addresses even when usage reporting is off.
RUN echo '{}' > ray_bootstrap_config.yaml && mkdir .ray

# The pretrained models go in, so that no node needs the internet. The trial run checks them and caches their exports.
RUN clinsts download-models models
ENV CLINSTS_MODELS_DIR=/home/clinsts/models
COPY examples/notes.jsonl /opt/clinsts/examples/
RUN clinsts dedup /opt/clinsts/examples/notes.jsonl --out trial && rm -r trial

CMD ["clinsts", "--help"]
