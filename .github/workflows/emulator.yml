# Runs flows and the device layer's tests on real Android. No model is used, so no key is needed.
name: Emulator

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  android:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - name: Free the disk, since the emulator needs over 7 GB for its data partition
        run: |
          sudo rm -rf /usr/share/dotnet /usr/local/.ghcup /opt/hostedtoolcache/CodeQL "${ANDROID_HOME:?}/ndk"
          df -h .
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv sync --python 3.13
      - name: Let the emulator use KVM
        run: |
          echo 'KERNEL=="kvm", GROUP="kvm", MODE="0666", OPTIONS+="static_node=kvm"' | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload-rules
          sudo udevadm trigger --name-match=kvm
      - uses: reactivecircus/android-emulator-runner@v2
        env:
          TEST_REAL_PHONE: "1"
        with:
          api-level: 34
          arch: x86_64
          profile: pixel_5
          disable-animations: false  # waiting for a screen to rest is part of what is tested
          # The action runs each line in a shell of its own, and stops at the first that fails.
          script: |
            uv run phone-agent test examples/settings examples/settings/test_settings.py --junit results/flows.xml --reports results
            uv run pytest -n0 -m real_phone --junit-xml results/device.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: emulator-results
          path: results
