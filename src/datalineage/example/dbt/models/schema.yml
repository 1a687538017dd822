sources:
  - name: raw
    tables:
      - name: orders
      - name: customers

exposures:
  - name: revenue_dashboard
    type: dashboard
    owner: {name: finance}
    depends_on: [ref('daily_revenue')]
