- note: {say: "elect {{ office }}"}
  run_once: true
  register: elected
- note: {say: follow, value: "{{ elected.host }}", changed: "{{ number > 3 }}"}
  notify: announce
