- hosts: db:web
  gather_facts: false
  tasks:
    - note: {say: once}
      run_once: true
    - note: {say: done, value: "{{ ansible_play_batch }}"}
