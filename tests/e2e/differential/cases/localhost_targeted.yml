# part: yes
# targets: localhost,n1,n2,n3,n4,n5,n6
- hosts: localhost
  gather_facts: false
  tasks:
    - note: {say: prepare}
    - set_fact: {release: 12}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: deploy, value: "{{ hostvars.localhost.release }}"}
