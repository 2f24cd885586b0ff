"""TAO: from five gaze photographs of each eye to regional scores and a cited report."""
