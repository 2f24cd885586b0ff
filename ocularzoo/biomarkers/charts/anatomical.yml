title: Anatomical
divisions:
  - name: quadrant
    mirrored: true
    zones:
      - {name: superior, from: 315, to: 45, terms: upper 上方}
      - {name: temporal, from: 45, to: 135, terms: 颞侧}
      - {name: inferior, from: 135, to: 225, terms: lower 下方}
      - {name: nasal, from: 225, to: 315, terms: 鼻侧}
  # As an examiner sees them: 3 o'clock is nasal in a right eye, and temporal in a left one.
  - name: clock hour
    mirrored: false
    zones:
      - {name: "1 o'clock", label: "1", from: 15, to: 45}
      - {name: "2 o'clock", label: "2", from: 45, to: 75}
      - {name: "3 o'clock", label: "3", from: 75, to: 105}
      - {name: "4 o'clock", label: "4", from: 105, to: 135}
      - {name: "5 o'clock", label: "5", from: 135, to: 165}
      - {name: "6 o'clock", label: "6", from: 165, to: 195}
      - {name: "7 o'clock", label: "7", from: 195, to: 225}
      - {name: "8 o'clock", label: "8", from: 225, to: 255}
      - {name: "9 o'clock", label: "9", from: 255, to: 285}
      - {name: "10 o'clock", label: "10", from: 285, to: 315}
      - {name: "11 o'clock", label: "11", from: 315, to: 345}
      - {name: "12 o'clock", label: "12", from: 345, to: 15}
