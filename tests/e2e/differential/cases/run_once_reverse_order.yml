- hosts: all
  gather_facts: false
  order: reverse_sorted
  tasks:
    - note: {say: once}
      run_once: true
    - note: {say: done, value: "{{ ansible_play_hosts }}"}
