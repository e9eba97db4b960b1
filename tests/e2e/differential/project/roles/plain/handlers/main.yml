- name: restart
  note: {say: restart}
