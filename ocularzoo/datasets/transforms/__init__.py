"""Pipeline steps. As everywhere in OpenMMLab, `results["img"]` is BGR."""
