- hosts: all
  gather_facts: false
  tasks:
    - note: {say: guarded}
      when: lookup('pipe', 'echo asked >> ' ~ out ~ '/' ~ inventory_hostname) == '' and number is odd
    - debug: {msg: "{{ lookup('pipe', 'echo printed >> ' ~ out ~ '/' ~ inventory_hostname) }}"}
