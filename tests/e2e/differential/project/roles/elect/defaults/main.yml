office: leader
