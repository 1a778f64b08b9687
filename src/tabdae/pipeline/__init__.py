"""What the DVC stages share: parameters, the download, outputs, and the checks of CI."""
