# whole: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first}
- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - note: {say: probe, value: 1}
      register: probe
      run_once: true
      when: false
    - note: {say: done, value: "{{ probe.skipped }}"}
