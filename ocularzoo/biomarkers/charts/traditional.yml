title: Traditional Chinese eye-organ chart
notice: >-
  The eye-organ chart is traditional and is not clinically validated. A finding in a zone is no
  evidence about the organ that names it. Published charts differ, and these angles have not been
  checked against one.
divisions:
  - name: region
    mirrored: true
    zones:
      - {name: region 1, label: "1", from: 315, to: 0}
      - {name: region 2, label: "2", from: 0, to: 45}
      - {name: region 3, label: "3", from: 45, to: 90}
      - {name: region 4, label: "4", from: 90, to: 135}
      - {name: region 5, label: "5", from: 135, to: 180}
      - {name: region 6, label: "6", from: 180, to: 225}
      - {name: region 7, label: "7", from: 225, to: 270}
      - {name: region 8, label: "8", from: 270, to: 315}
  - name: organ zone
    mirrored: true
    zones:
      - {name: lung, from: 315, to: 337.5, terms: 肺}
      - {name: large intestine, from: 337.5, to: 0, terms: 大肠}
      - {name: kidney, from: 0, to: 22.5, terms: 肾}
      - {name: bladder, from: 22.5, to: 45, terms: 膀胱}
      - {name: upper jiao, from: 45, to: 90, terms: 上焦}
      - {name: liver, from: 90, to: 112.5, terms: 肝}
      - {name: gallbladder, from: 112.5, to: 135, terms: 胆}
      - {name: middle jiao, from: 135, to: 180, terms: 中焦}
      - {name: heart, from: 180, to: 202.5, terms: 心}
      - {name: small intestine, from: 202.5, to: 225, terms: 小肠}
      - {name: spleen, from: 225, to: 247.5, terms: 脾}
      - {name: stomach, from: 247.5, to: 270, terms: 胃}
      - {name: lower jiao, from: 270, to: 315, terms: 下焦}
