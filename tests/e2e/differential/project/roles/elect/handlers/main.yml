- name: announce
  note: {say: announce}
  run_once: true
