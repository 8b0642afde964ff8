import { ToolIndex } from 'tooldock';

const index = new ToolIndex([
  { server: 'weather', name: 'get_forecast', description: 'The weather for the next days.' },
  { server: 'crm', name: 'deleteCustomer', description: '删除一位客户' },
]);

console.log(index.search('明天会下雨吗？', { limit: 1 })[0].name); // get_forecast
console.log(index.search('remove a client', { limit: 1 })[0].name); // deleteCustomer
