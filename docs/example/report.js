// Prints the three regions with the highest sales, from made-up orders.

function totalsByRegion(orders, customers) {
  const totals = new Map();
  for (const order of orders) {
    const customer = customers.find((c) => c.id === order.customerId);
    const total = totals.get(customer.region) ?? 0;
    totals.set(customer.region, total + priceOf(order));
  }
  return totals;
}

function priceOf(order) {
  return order.items.reduce((sum, item) => sum + item.count * item.cents, 0);
}

function makeCustomers(count) {
  return Array.from({ length: count }, (_, id) => ({ id, region: `Region ${id % 12}` }));
}

function makeOrders(count, customers) {
  return Array.from({ length: count }, (_, id) => ({
    customerId: (id * 7919) % customers.length,
    items: [
      { count: 1 + (id % 3), cents: 250 + (id % 900) },
      { count: 1, cents: 499 },
    ],
  }));
}

function main() {
  const customers = makeCustomers(10_000);
  const orders = makeOrders(300_000, customers);
  const totals = [...totalsByRegion(orders, customers)];
  totals.sort((a, b) => b[1] - a[1]);
  for (const [region, cents] of totals.slice(0, 3)) {
    console.log(`${region}: ${(cents / 100).toFixed(2)}`);
  }
}

main();
