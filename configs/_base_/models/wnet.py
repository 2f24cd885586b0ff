model = dict(
    type="MultiLabelSegmentor",
    data_preprocessor=dict(
        type="SegDataPreProcessor", mean=[128] * 3, std=[64] * 3, bgr_to_rgb=True, size_divisor=1
    ),
    backbone=dict(type="WNet", num_classes=1),
    # Both U-Nets are supervised, and the second one predicts.
    decode_head=dict(type="LogitsHead", num_classes=1, in_index=1),
    auxiliary_head=dict(type="LogitsHead", num_classes=1, in_index=0),
    test_cfg=dict(mode="whole", threshold=0.5),
)
