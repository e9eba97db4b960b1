- hosts: all
  gather_facts: false
  tasks:
    - meta: end_host
      when: number in [1, 5]
    - note: {say: left, value: "{{ ansible_play_hosts }}"}
    - note: {say: once}
      run_once: true
